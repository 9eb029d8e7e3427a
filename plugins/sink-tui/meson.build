plugin_deps = [waiting_dep]
foreach library : ['ncursesw', 'vterm', 'libzstd']
  found = dependency(library, required: feature)
  if not found.found()
    subdir_done()
  endif
  plugin_deps += found
endforeach

plugin_sources = files(
  'base/shell.c',
  'frame.c',
  'input.c',
  'list/list_act.c',
  'list/list_draw.c',
  'messages.c',
  'model/pack.c',
  'model/pool.c',
  'model/search.c',
  'model/store.c',
  'model/view.c',
  'plugin.c',
  'popups/backtrace.c',
  'popups/breakpoints.c',
  'popups/copy.c',
  'popups/details.c',
  'popups/details_info.c',
  'popups/details_touches.c',
  'popups/help.c',
  'popups/hits.c',
  'popups/quit.c',
  'pty/sanitizer.c',
  'pty/terminal.c',
  'screen/key.c',
  'screen/keymap.c',
  'screen/markup.c',
  'screen/pen.c',
  'screen/screen.c',
  'screen/theme.c',
  'state/control.c',
  'state/panes.c',
  'state/popup.c',
  'state/prompt.c',
  'state/row_text.c',
  'state/tui.c',
  'updates.c',
)
