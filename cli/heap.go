package cli

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// minHeap is how much memory the program may use before it collects garbage.
const minHeap = 340 << 20

// collectRarely trades memory for time, because builds make much garbage and keep little.
// The user's own GOGC or GOMEMLIMIT wins.
func collectRarely() {
	if os.Getenv("GOGC")+os.Getenv("GOMEMLIMIT") == "" {
		followLiveHeap(struct{}{})
		debug.SetGCPercent(-1)
	}
}

// followLiveHeap keeps the memory limit well above what is in use, and runs again after the next collection.
func followLiveHeap(struct{}) {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetMemoryLimit(max(minHeap, int64(live[0].Value.Uint64())*2)) //nolint:gosec // no heap is that large
	runtime.AddCleanup(new([64]byte), followLiveHeap, struct{}{})
}
