title: Let the cache evict a blob
changed:
  blobs/cache.go: |2
     package blobs

     import (
    +	"errors"
     	"fmt"
     	"os"
     	"path/filepath"
     )

     // Cache keeps downloaded blobs in one directory.
     type Cache struct {
     	dir string
     }

     func (c *Cache) Read(digest Digest) ([]byte, error) {
     	content, err := os.ReadFile(filepath.Join(c.dir, digest.FileName()))
     	if err != nil {
     		return nil, fmt.Errorf("read blob: %w", err)
     	}
     	return content, nil
     }
    +
    +// Evict removes a blob, if the cache has it.
    +func (c *Cache) Evict(digest Digest) error {
    +	err := os.Remove(filepath.Join(c.dir, digest.FileName()))
    +	if err != nil && !errors.Is(err, os.ErrNotExist) {
    +		return fmt.Errorf("evict blob: %w", err)
    +	}
    +	return nil
    +}
unchanged:
  blobs/digest.go: |
    package blobs

    import (
    	"crypto/sha256"
    	"encoding/hex"
    )

    type Digest [sha256.Size]byte

    func (d Digest) FileName() string {
    	return hex.EncodeToString(d[:]) + ".blob"
    }

# The model sees nothing below this line.
explanation: >-
  The path cannot leave the directory: Digest.FileName, in another file, gives only hex digits and a
  suffix.
