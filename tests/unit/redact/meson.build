test(
  'redact',
  executable('test_redactor', 'test_redactor.c', dependencies: [cmocka, sdk_dep, tracewire_dep]),
  workdir: meson.current_source_dir(),
)
