page_files = {}
foreach page_file : ['page.html', 'page.css', 'timeline.js', 'page.js']
  text = fs.read('page' / page_file).replace('\\', '\\\\').replace('"', '\\"').replace('\n', '\\n')
  page_files += {page_file.underscorify().to_upper(): text.replace('?', '\\?')}
endforeach
configure_file(input: 'page_files.h.in', output: 'page_files.h', configuration: page_files)

plugin_sources = files('outcome.c', 'outside.c', 'plugin.c', 'steps.c', 'text.c')
plugin_deps = [answers_dep]
