# Copies SOURCE to COPY with REPLACEMENT in place of GUARD, which it must hold exactly once,
# whatever the white space.
file(READ ${SOURCE} code)
string(REPLACE " " "" pattern "${GUARD}")
string(REGEX REPLACE "(.)" "\\1 " pattern "${pattern}")
string(STRIP "${pattern}" pattern)
string(REGEX REPLACE "([][().*+?|^$\\])" "\\\\\\1" pattern "${pattern}")
string(REPLACE " " "[ \n]*" pattern "${pattern}")

string(REGEX REPLACE "${pattern}" "<guard>" marked "${code}")
string(REGEX MATCHALL "<guard>" found "${marked}")
list(LENGTH found count)
if(NOT count EQUAL 1)
  message(FATAL_ERROR "${SOURCE} holds this guard ${count} times, not once:\n  ${GUARD}\n"
                      "If it was reworded or moved, tell tests/ablation/CMakeLists.txt.")
endif()
string(REPLACE "<guard>" "${REPLACEMENT}" code "${marked}")
file(WRITE ${COPY} "${code}")
