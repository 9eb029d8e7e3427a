answers_sources = []
answers_libraries = []
foreach folder : ['pipes', 'build', 'failure', 'delay', 'speed', 'footprint']
  if fs.is_dir(folder)
    subdir(folder)
  endif
endforeach

answers_dep = declare_dependency(
  link_with: static_library(
    'answers',
    answers_sources,
    include_directories: '..',
    dependencies: [sdk_dep, answers_libraries],
    gnu_symbol_visibility: 'hidden',
    pic: true,
  ),
  include_directories: '..',
)
