title: Add a helper that joins a directory and a file name
changed:
  src/path.c: |2
     #include "path.h"

    +#include <stdlib.h>
     #include <string.h>

     const char *path_base(const char *path)
     {
         const char *slash = strrchr(path, '/');
         return slash ? slash + 1 : path;
     }
    +
    +char *path_join(const char *dir, const char *name)
    +{
    +    size_t dir_len = strlen(dir);
    +    size_t name_len = strlen(name);
    +    char *joined = malloc(dir_len + name_len + 1);
    +    if (joined == NULL)
    +        return NULL;
    +    memcpy(joined, dir, dir_len);
    +    joined[dir_len] = '/';
    +    memcpy(joined + dir_len + 1, name, name_len + 1);
    +    return joined;
    +}
  src/path.h: |2
     #pragma once

     const char *path_base(const char *path);
    +
    +/* The caller frees the result, which is NULL if memory ran out. */
    +char *path_join(const char *dir, const char *name);

# The model sees nothing below this line.
explanation: >-
  The buffer has room for the slash or the final NUL but not both, so the last memcpy writes one
  byte past its end.
fault:
  file: src/path.c
  lines:
    - 'malloc(dir_len + name_len + 1)'
    - 'memcpy(joined + dir_len + 1, name, name_len + 1)'
