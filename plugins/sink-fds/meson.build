if not feature.require(gate_dep.found(), error_message: 'sink-fds needs jansson').allowed()
  subdir_done()
endif

plugin_sources = files('leaks.c', 'open_files.c', 'plugin.c', 'print.c')
plugin_deps = [gate_dep, linux_dep]
