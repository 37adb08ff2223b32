# Writes OUTPUT, a C++ file with the console's script and style from the folder BUNDLE, if it has them.
function(literal_of file variable)
  set(escaped "")
  if(EXISTS ${file})
    file(READ ${file} hex HEX)
    string(REGEX REPLACE "(..)" "\\\\x\\1" escaped "${hex}")
  endif()
  set(${variable} "${escaped}" PARENT_SCOPE)
endfunction()

literal_of(${BUNDLE}/main.js script)
literal_of(${BUNDLE}/main.css style)
file(WRITE ${OUTPUT} "#include <string_view>
namespace flow::server {
using std::literals::operator\"\"sv;
extern const std::string_view kConsoleScript = \"${script}\"sv;
extern const std::string_view kConsoleStyle = \"${style}\"sv;
}
")
