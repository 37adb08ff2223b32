#include "tests/support/load.h"

#include <sys/resource.h>

#include <boost/asio.hpp>
#include <boost/beast/core.hpp>
#include <boost/beast/http.hpp>

#include "tests/support/raw_connection.h"

namespace flow::test {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;

asio::awaitable<void> keep_asking(const Load* load) {
  asio::ip::tcp::socket socket(co_await asio::this_coro::executor);
  co_await socket.async_connect({asio::ip::address_v4::loopback(), port_of(load->caller.url)},
                                asio::use_awaitable);
  http::request<http::string_body> request(http::verb::post, "/api/v1" + load->path, 11);
  request.set(http::field::host, "127.0.0.1");
  request.set(http::field::authorization, "Bearer " + load->caller.token);
  for (const auto& [name, value] : load->headers) request.set(name, value);
  boost::beast::flat_buffer buffer;
  while (auto body = load->next()) {
    const auto began = std::chrono::steady_clock::now();
    request.body() = std::move(*body);
    request.prepare_payload();
    co_await http::async_write(socket, request, asio::use_awaitable);
    http::response<http::string_body> response;
    co_await http::async_read(socket, buffer, response, asio::use_awaitable);
    load->on_answer(
        static_cast<int>(response.result_int()), response.body(),
        std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - began)
            .count());
  }
}

void pass_over_lost_connection(const std::exception_ptr& thrown) try {
  if (thrown) std::rethrow_exception(thrown);
} catch (const boost::system::system_error&) {
  return;
}

}  // namespace

void Load::run() const {
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = std::max(files.rlim_cur, std::min<rlim_t>(files.rlim_max, 2 * connections));
  setrlimit(RLIMIT_NOFILE, &files);
  asio::io_context io(1);
  for (std::size_t count = 0; count < connections; ++count)
    asio::co_spawn(io, keep_asking(this), pass_over_lost_connection);
  io.run();
}

}  // namespace flow::test
