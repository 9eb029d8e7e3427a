/* Parses each line of a file, and keeps nothing: json_readers LIBRARY FILE. */
#include <jansson.h>
#include <simdjson.h>
#include <yajl/yajl_parse.h>

#include <fstream>

static int take_string(void *, const unsigned char *, size_t)
{
    return 1;
}

int main(int, char **argv)
{
    std::string library = argv[1], line;
    simdjson::dom::parser parser;
    yajl_callbacks callbacks = {};
    bool ok = true;

    callbacks.yajl_string = callbacks.yajl_map_key = take_string;
    yajl_handle yajl = yajl_alloc(&callbacks, nullptr, nullptr);
    yajl_config(yajl, yajl_allow_multiple_values, 1);
    for (std::ifstream in(argv[2]); ok && std::getline(in, line);) {
        if (library == "simdjson") {
            ok = !parser.parse(line).error();
        } else if (library == "yajl") {
            ok = !yajl_parse(yajl, (const unsigned char *)line.data(), line.size());
        } else {
            json_t *record = json_loadb(line.data(), line.size(), 0, nullptr);

            ok = record != nullptr;
            json_decref(record);
        }
    }
    yajl_free(yajl);
    return !ok;
}
