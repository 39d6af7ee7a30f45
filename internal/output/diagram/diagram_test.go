package diagram

import (
	"strings"
	"testing"

	"github.com/gitopsvet/gitopsvet/repograph"
)

func TestANameCannotEndItsLabel(t *testing.T) {
	id := repograph.ID{Cluster: "c", Kind: "K", Name: "a\"]<b>\\\n\x1b"}
	head := &repograph.Graph{}
	head.Add(&repograph.Owner{ID: id, Object: &repograph.Object{ID: id}})
	d := New(&repograph.Change{Base: &repograph.Graph{}, Head: head}, Filter{})
	for got, want := range map[string]string{
		d.Tree(false): `└─ K//a"]<b>\\n\x1b` + "\n",
		d.Mermaid():   `n1["K<br>a#34;#93;#60;b#62;#92;#92;n#92;x1b"]` + "\n",
		d.DOT():       `n1 [label="K\na\"]<b>\\\\n\\x1b"]` + "\n",
	} {
		if !strings.Contains(got, want) {
			t.Errorf("got\n%swant %s", got, want)
		}
	}
}
