if not feature.require(gate_dep.found(), error_message: 'sink-files needs jansson').allowed()
  subdir_done()
endif

plugin_sources = files('gate.c', 'plugin.c', 'print_json.c', 'print_text.c')
plugin_deps = [answers_dep, gate_dep]
