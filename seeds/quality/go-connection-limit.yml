title: Limit the connections of each tenant
changed:
  gateway/tracker.go: |2
     package gateway

     import "sync"

    +const maxPerTenant = 64
    +
     // Tracker counts the open connections of each tenant.
     type Tracker struct {
     	mu   sync.Mutex
     	open map[string]int
     }

     func NewTracker() *Tracker {
     	return &Tracker{open: make(map[string]int)}
     }

     // Admit reports whether the tenant may connect, and counts the connection if so.
     func (t *Tracker) Admit(tenant string) bool {
     	if tenant == "" {
     		return false
     	}
     	t.mu.Lock()
    +	if t.open[tenant] >= maxPerTenant {
    +		return false
    +	}
     	t.open[tenant]++
     	t.mu.Unlock()
     	return true
     }

     // Release ends a connection that Admit accepted.
     func (t *Tracker) Release(tenant string) {
     	t.mu.Lock()
     	defer t.mu.Unlock()
     	t.open[tenant]--
     	if t.open[tenant] <= 0 {
     		delete(t.open, tenant)
     	}
     }

# The model sees nothing below this line.
explanation: >-
  The new return leaves the mutex locked, so every later call blocks.
fault:
  file: gateway/tracker.go
  lines:
    - "t.mu.Lock()\n\tif t.open[tenant] >= maxPerTenant {\n\t\treturn false\n\t}"
