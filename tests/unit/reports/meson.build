test(
  'common-containers',
  executable('test_containers', 'test_containers.c', dependencies: [cmocka, common_dep]),
)
