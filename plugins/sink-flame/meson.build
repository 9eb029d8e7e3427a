plugin_sources = files('fold.c', 'off_cpu.c', 'plugin.c', 'stacks.c')
plugin_deps = [answers_dep]
