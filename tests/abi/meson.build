static_library('abi-layout', 'layout.c', include_directories: public_include)
static_library('abi-embed', 'embed.c', include_directories: 'v1')
