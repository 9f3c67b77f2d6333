// toml++ is compiled here, once, with the project's settings for it. Its packaged library lacks them.
#define TOML_IMPLEMENTATION
#include <toml++/toml.h>
