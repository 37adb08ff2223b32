-- What a user does in Neovim, for neovim_test.cpp, which judges the files and seen.json.
local patience = 120000

local function await(what, condition)
  assert(vim.wait(patience, condition, 10), "gave up waiting for " .. what)
end

local function shows(text)
  return function()
    return table.concat(vim.fn.getline(1, "$"), "\n"):find(text, 1, true) ~= nil
  end
end

local function session()
  local seen = {}
  vim.env.PATH = vim.env.PROGRAMS .. ":" .. vim.env.PATH
  vim.cmd("edit main.flow")
  await("the error", function() return #vim.diagnostic.get(0) > 0 end)
  seen.error = vim.diagnostic.get(0)[1].code

  -- After the dot that ends the second line.
  vim.o.virtualedit = "onemore"
  vim.api.nvim_win_set_cursor(0, { 2, #vim.fn.getline(2) })
  local client = (vim.lsp.get_clients or vim.lsp.get_active_clients)()[1]
  local place = vim.lsp.util.make_position_params(0, client.offset_encoding)
  local items = vim.lsp.buf_request_sync(0, "textDocument/completion", place, patience)[client.id].result
  seen.offered = vim.tbl_map(function(item) return item.label end, items)
  vim.lsp.util.apply_text_edits({ items[1].textEdit }, vim.fn.bufnr(), client.offset_encoding)
  await("the error to go", function() return #vim.diagnostic.get(0) == 0 end)

  vim.api.nvim_win_set_cursor(0, { 2, #vim.fn.getline(2) - 1 })
  vim.lsp.buf.definition()
  await("the jump", function() return vim.fn.expand("%:t") ~= "main.flow" end)
  seen.jumped = { vim.fn.expand("%:t"), unpack(vim.api.nvim_win_get_cursor(0)) }

  vim.lsp.buf.rename("number")
  await("the rename", shows("number"))
  vim.cmd("buffer main.flow")
  local format = vim.lsp.buf.format or vim.lsp.buf.formatting
  format({ timeout_ms = patience })
  await("the formatting", shows("action label"))

  vim.cmd("wall")
  vim.fn.writefile({ vim.json.encode(seen) }, "seen.json")
end

local ok, problem = pcall(session)
if not ok then
  io.stderr:write(problem, "\n")
end
vim.cmd(ok and "qall!" or "cquit")
