package repograph

// Order says when an owner applies an object within one sync, and what the sync waits for.
type Order struct {
	Phase Phase
	// Wave orders the objects of one phase, lowest first: a sync wave, or the weight of a Helm hook.
	Wave int
	// Awaited is set when the owner goes on, or becomes ready, only once the object is healthy.
	Awaited bool
	// ToleratesUnknownKind is set when the owner starts its sync although the cluster does not serve the object's kind.
	ToleratesUnknownKind bool
}

// Phase is a part of a sync. An earlier phase is less than a later one.
type Phase int

// The phases of a sync.
const (
	// BeforeSync holds the hooks that run before the ordinary objects are applied.
	BeforeSync Phase = iota - 1
	// DuringSync holds the ordinary objects.
	DuringSync
	// AfterSync holds the hooks that run once the ordinary objects are healthy.
	AfterSync
	// OutsideSync holds the hooks that a successful sync does not run, such as delete hooks.
	OutsideSync
)

// Before reports whether the owner is done with objects of this order before it starts on those of the other.
func (o Order) Before(other Order) bool {
	return o.Phase < other.Phase || o.Phase == other.Phase && o.Wave < other.Wave
}

// Destination is where an owner applies its objects. It is known even when they can't be rendered.
type Destination struct {
	Cluster string
	// Namespace is given to the objects that name none. It may be empty.
	Namespace string
}
