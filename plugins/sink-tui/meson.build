plugin_deps = []
foreach library : ['ncursesw', 'vterm', 'libpcre2-8']
  found = dependency(library, required: feature)
  if not found.found()
    subdir_done()
  endif
  plugin_deps += found
endforeach

plugin_sources = files(
  'backtrace.c',
  'breakpoints.c',
  'control.c',
  'copy.c',
  'details.c',
  'details_info.c',
  'frame.c',
  'guard.c',
  'help.c',
  'hits.c',
  'input.c',
  'intake.c',
  'key.c',
  'keymap.c',
  'list_act.c',
  'list_draw.c',
  'markup.c',
  'pack.c',
  'panes.c',
  'pen.c',
  'plugin.c',
  'popup.c',
  'prompt.c',
  'quit.c',
  'row_text.c',
  'screen.c',
  'search.c',
  'shell.c',
  'store.c',
  'terminal.c',
  'theme.c',
  'tui.c',
  'view.c',
)
