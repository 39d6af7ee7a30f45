package memo

import "testing"

func TestADamagedValueDoesNotSpoilTheNext(t *testing.T) {
	encoded := encode(Build{Chart: "temporal"})
	for cut := range encoded {
		if decode(encoded[:cut], &Build{}) {
			t.Fatalf("the first %d of %d bytes were decoded", cut, len(encoded))
		}
		var build Build
		if !decode(encoded, &build) || build.Chart != "temporal" {
			t.Fatalf("after a cut at %d, got %+v", cut, build)
		}
	}
}
