# Each target is NAME.c here, with the plugin whose code it fuzzes ('' for the core's own). It is
# built with a main that replays seeds/NAME as a test and, by scripts/fuzz, with libFuzzer.
fuzz_targets = {
  'build_rules': 'sink-deps',
  'ftrace_format': 'parser-ftrace',
  'ftrace_text': 'parser-ftrace',
  'dat': 'parser-ftrace',
  'expression': '',
  'moment': '',
  'mountinfo': 'backend-ptrace',
  'otlp_reply': 'sink-otlp',
  'pack': 'sink-log',
  'package_databases': 'sink-sbom',
  'pages': 'parser-ftrace',
  'pipeline': '',
  'recording': 'parser-json',
  'redaction': '',
  'terminal': 'sink-tui',
}

uses_libfuzzer = '-fsanitize=fuzzer-no-link' in get_option('c_args')

foreach name, plugin : fuzz_targets
  if plugin != '' and plugin not in plugins
    continue
  endif
  objects = [libtracewire.extract_all_objects(recursive: false)]
  if plugin != ''
    objects += plugins[plugin].extract_all_objects(recursive: false)
  endif
  target = executable(
    'fuzz-' + name,
    name + '.c',
    'parser_host.c',
    uses_libfuzzer ? [] : 'replay.c',
    objects: objects,
    c_args: '-DFUZZ_FORMATS="@0@"'.format(meson.project_source_root() / 'corpora/x64-7.3-comms'),
    include_directories: [core_include, '../../plugins' / plugin],
    dependencies: [core_deps, sdk_dep, plugin_dependencies.get(plugin, [])],
    link_args: uses_libfuzzer ? '-fsanitize=fuzzer' : [],
    export_dynamic: true,
  )
  if not uses_libfuzzer
    test('seeds-' + name, target, args: meson.current_source_dir() / 'seeds' / name)
  endif
endforeach
