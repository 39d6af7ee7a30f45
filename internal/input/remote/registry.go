package remote

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2/content"

	"github.com/gitopsvet/gitopsvet/repograph"
)

const chartLayerType = "application/vnd.cncf.helm.chart.content.v1.tar+gzip"

// registryChart downloads a chart from an OCI registry.
func (f *Fetcher) registryChart(ctx context.Context, address string, source repograph.Remote) (download, error) {
	var chart download
	err := f.withRegistry(ctx, address, func(r ociRepository) error {
		tag, manifest, err := r.findChart(ctx, cmp.Or(r.Reference.Reference, source.Version), source.Match)
		if err != nil {
			return err
		}
		chart, err = r.pullChart(ctx, tag, manifest)
		return err
	})
	return chart, err
}

// findChart returns the tag or digest that a version stands for, and its manifest.
func (r ociRepository) findChart(
	ctx context.Context, version string, match repograph.VersionMatch,
) (string, []byte, error) {
	name := r.Reference
	name.Reference = strings.ReplaceAll(version, "+", "_") // a tag can't hold a plus sign, so Helm writes this
	if _, digest, pinned := strings.Cut(version, "@"); pinned {
		name.Reference = digest
	}
	var noTag *AbsentError
	if !isRangeOnly(match) && version != "" && name.ValidateReference() == nil {
		manifest, err := r.manifest(ctx, name.Reference)
		if !errors.As(err, &noTag) || noTag.WrongName || isDigest(name.Reference) {
			return name.Reference, manifest, err
		}
	}
	tags, err := r.tags(ctx)
	isRange := readsAsRange(version, match)
	if noTag != nil && !isRange {
		noTag.Newest = newest(tags, "*")
		return "", nil, noTag
	}
	if err != nil {
		return "", nil, err
	}
	candidates := tags
	if match == repograph.MatchHelmRange {
		candidates = listedByHelm(tags)
	}
	tag := newest(candidates, version)
	if tag == "" || !isRange {
		proof := absence("%s has no tag that matches", r.Reference.Registry)
		if isRange && newest(tags, version) != "" {
			proof.Proof += ", apart from those with a v, which Helm does not list"
		}
		proof.Newest = newest(tags, "*")
		return "", nil, proof
	}
	manifest, err := r.manifest(ctx, tag)
	return tag, manifest, err
}

// pullChart downloads the chart's layer, which oras verifies against its digest.
func (r ociRepository) pullChart(ctx context.Context, tag string, data []byte) (download, error) {
	var manifest ocispec.Manifest
	if err := json.Unmarshal(data, &manifest); err != nil || len(manifest.Layers) == 0 {
		return download{}, errors.New("the artifact is not a chart")
	}
	isChart := func(layer ocispec.Descriptor) bool { return layer.MediaType == chartLayerType }
	layer := manifest.Layers[max(0, slices.IndexFunc(manifest.Layers, isChart))]
	if layer.Size > maxArchive {
		return download{}, sizeError(maxArchive)
	}
	archive, err := content.FetchAll(ctx, r.Repository, layer)
	if err != nil {
		return download{}, fmt.Errorf("the chart's layer: %w", err)
	}
	return unpackChart(strings.ReplaceAll(tag, "_", "+"), archive)
}
