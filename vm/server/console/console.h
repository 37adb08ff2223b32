// The web console: its files, its sessions, and the routes that need the compiler.
#pragma once

#include "vm/server/app.h"

namespace flow::server {

struct Draft {
  ProgramRef program;  // Null if there are errors.
  List diagnostics;
};

/// What the console needs of the compiler's side. Any thread may call it.
class Authoring {
 public:
  virtual ~Authoring() = default;

  /// The first source is the program's own, and it can import only the others.
  [[nodiscard]] virtual Draft check(const std::vector<BundledSource>& sources) const = 0;
  /// `{ flows: [{ id, name, title, nodes: [{ id, kind, lines, site, at }] }], edges }`
  [[nodiscard]] virtual Value graph(const Program& program,
                                    std::optional<CallableId> root) const = 0;
};

void add_console(App& app, const Authoring& authoring);
void add_sessions(App& app);
void add_studio_routes(App& app, const Authoring& authoring);

/// As the build bundled them. They are empty if it had no Node packages.
extern const std::string_view kConsoleScript;
extern const std::string_view kConsoleStyle;

}  // namespace flow::server
