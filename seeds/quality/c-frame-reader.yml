title: Read length-prefixed fields from a frame
changed:
  src/reader.c: |2
     #include "reader.h"

     bool read_byte(struct reader *r, uint8_t *out)
     {
         if (r->left == 0)
             return false;
         *out = *r->next++;
         r->left--;
         return true;
     }
    +
    +bool read_field(struct reader *r, const uint8_t **data, size_t *size)
    +{
    +    if (r->left < 2)
    +        return false;
    +    size_t length = ((size_t)r->next[0] << 8) | r->next[1];
    +    if (length > r->left - 2)
    +        return false;
    +    *data = r->next + 2;
    +    *size = length;
    +    r->next += 2 + length;
    +    r->left -= 2 + length;
    +    return true;
    +}
  src/reader.h: |2
     #pragma once

     #include <stdbool.h>
     #include <stddef.h>
     #include <stdint.h>

     /* Every function takes pointers that are not NULL. */
     struct reader {
         const uint8_t *next;
         size_t left;
     };

     bool read_byte(struct reader *r, uint8_t *out);
    +
    +/* A big-endian 16-bit length, then that many bytes. *data points into the frame. */
    +bool read_field(struct reader *r, const uint8_t **data, size_t *size);

# The model sees nothing below this line.
explanation: >-
  Both reads are bounded by what is left, and the subtraction follows the check that keeps it from
  wrapping.
