test(
  'text',
  executable('test-text', 'test_text.c', dependencies: [cmocka, common_dep, tracewire_dep]),
)
