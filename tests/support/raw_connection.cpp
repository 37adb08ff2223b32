#include "tests/support/raw_connection.h"

#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <bit>
#include <stdexcept>
#include <utility>

namespace flow::test {

std::uint16_t port_of(const std::string& url) {
  return static_cast<std::uint16_t>(std::stoi(url.substr(url.rfind(':') + 1)));
}

RawConnection::RawConnection(const std::string& url)
    : socket_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  const auto address = std::bit_cast<sockaddr>(sockaddr_in{.sin_family = AF_INET,
                                                           .sin_port = htons(port_of(url)),
                                                           .sin_addr = {htonl(INADDR_LOOPBACK)}});
  if (socket_ < 0 || connect(socket_, &address, sizeof address) != 0)
    throw std::runtime_error("cannot connect to " + url);
}

RawConnection::RawConnection(RawConnection&& other) noexcept
    : socket_(std::exchange(other.socket_, -1)) {}

RawConnection::~RawConnection() { close(socket_); }

bool RawConnection::send(std::string_view bytes) const {
  return std::cmp_equal(::send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL), bytes.size());
}

std::string RawConnection::read_until(std::string_view mark) const {
  std::string all;
  std::array<char, 4'096> piece{};
  while (!all.contains(mark)) {
    const auto size = recv(socket_, piece.data(), piece.size(), 0);
    if (size <= 0) break;
    all.append(piece.data(), static_cast<std::size_t>(size));
  }
  return all;
}

}  // namespace flow::test
