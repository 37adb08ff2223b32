#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace flow::test {

std::uint16_t port_of(const std::string& url);

/// Bytes to and from a server on loopback, for what no HTTP client would send.
class RawConnection {
 public:
  explicit RawConnection(const std::string& url);
  RawConnection(RawConnection&& other) noexcept;
  RawConnection& operator=(RawConnection&&) = delete;
  ~RawConnection();

  /// False once the server has closed.
  bool send(std::string_view bytes) const;
  /// All that has come by the time that it holds `mark`, or the server closes.
  std::string read_until(std::string_view mark = "\x01") const;

 private:
  int socket_;
};

}  // namespace flow::test
