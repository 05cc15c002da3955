# Joins the HTML, CSS and JavaScript of the report page into one C++ string literal, page.inc.
# The modules are concatenated into a single script in the order below, with their imports and
# exports removed. No two modules may therefore declare the same top-level name.
set(page_modules dom.js data.js time.js model.js view.js widgets.js answer.js layout.js tracks.js
                 timeline.js charts.js panel.js controls.js main.js)

function(read_page_file name variable)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS page/${name})
  file(READ page/${name} text)
  set(${variable} "${text}" PARENT_SCOPE)
endfunction()

set(script "")
foreach(module ${page_modules})
  read_page_file(${module} text)
  string(REGEX REPLACE "\nimport [^;]*;" "" text "\n${text}")
  string(REPLACE "\nexport " "\n" text "${text}")
  string(APPEND script "${text}")
endforeach()
read_page_file(page.css style)
read_page_file(page.html page)
string(REPLACE [[<link rel="stylesheet" href="page.css">]] "<style>\n${style}</style>" page "${page}")
string(REPLACE [[ src="main.js">]] ">${script}" page "${page}")
file(CONFIGURE OUTPUT page.inc CONTENT "R\"page(@page@)page\"\n" @ONLY)

target_include_directories(recount_cli PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_compile_options(recount_cli PRIVATE -Wno-overlength-strings)
