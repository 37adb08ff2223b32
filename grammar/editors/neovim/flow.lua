-- Flow for Neovim 0.7 and later. Copy this file to ~/.config/nvim/plugin/, with flowc on the PATH.
local group = vim.api.nvim_create_augroup("flow", { clear = true })

vim.api.nvim_create_autocmd({ "BufNewFile", "BufRead" }, {
  group = group,
  pattern = "*.flow",
  command = "setlocal filetype=flow",
})

-- One server for all buffers, so that each sees the unsaved text of the others.
local client

local function attach(buffer)
  local config = { name = "flowc", cmd = { "flowc", "lsp" }, root_dir = vim.fn.getcwd() }
  if vim.lsp.start then
    vim.lsp.start(config, { bufnr = buffer })
    return
  end
  -- Neovim 0.7
  if not (client and vim.lsp.get_client_by_id(client)) then
    client = vim.lsp.start_client(config)
  end
  if client then
    vim.lsp.buf_attach_client(buffer, client)
  end
end

vim.api.nvim_create_autocmd("FileType", {
  group = group,
  pattern = "flow",
  callback = function(event)
    vim.cmd([[setlocal commentstring=//\ %s comments=:///,:// expandtab shiftwidth=2]])
    vim.cmd("setlocal omnifunc=v:lua.vim.lsp.omnifunc")
    attach(event.buf)
  end,
})
