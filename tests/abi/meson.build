static_library('abi-layout', 'layout.c', include_directories: public_include)
