// Checks memseal's checkpoints, tiles, bundles and proofs with Go's sumdb packages, and prints what it accepted.
//
//	check tiles KEY DIR | proof KEY FILE | bundles KEY FILE...
package main

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/mod/sumdb/note"
	"golang.org/x/mod/sumdb/tlog"
)

const tileHeight = 8

func check(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func require(holds bool, otherwise string) {
	if !holds {
		check(errors.New(otherwise))
	}
}

// tlog.ParseTree takes only Go's own origin, so the three lines are split here.
func openCheckpoint(key string, signed []byte) tlog.Tree {
	verifier := must(note.NewVerifier(key))
	lines := strings.Split(must(note.Open(signed, note.VerifierList(verifier))).Text, "\n")
	require(len(lines) == 4 && lines[0] == verifier.Name(), "not a checkpoint of this origin")
	return tlog.Tree{N: must(strconv.ParseInt(lines[1], 10, 64)), Hash: must(tlog.ParseHash(lines[2]))}
}

func parseHashes(lines []string) (hashes []tlog.Hash) {
	for _, line := range lines {
		hashes = append(hashes, must(tlog.ParseHash(line)))
	}
	return hashes
}

type tileFolder string

func (tileFolder) Height() int                     { return tileHeight }
func (tileFolder) SaveTiles([]tlog.Tile, [][]byte) {}

// C2SP's paths are Go's without the height, and with "entries" for "data".
func (folder tileFolder) ReadTiles(tiles []tlog.Tile) (data [][]byte, err error) {
	for _, tile := range tiles {
		path := strings.NewReplacer("tile/8/data/", "tile/entries/", "tile/8/", "tile/").Replace(tile.Path())
		data = append(data, must(os.ReadFile(filepath.Join(string(folder), path))))
	}
	return data, nil
}

func checkTiles(key string, folder tileFolder) {
	tree := openCheckpoint(key, must(os.ReadFile(filepath.Join(string(folder), "checkpoint"))))
	hashes := tlog.TileHashReader(tree, folder)
	seq := int64(0)
	for _, tile := range tlog.NewTiles(tileHeight, 0, tree.N) {
		if tile.L > 0 {
			continue
		}
		var indexes []int64
		for offset := range int64(tile.W) {
			indexes = append(indexes, tlog.StoredHashIndex(0, seq+offset))
		}
		leaves := must(hashes.ReadHashes(indexes))
		check(tlog.CheckRecord(must(tlog.ProveRecord(tree.N, seq, hashes)), tree.N, tree.Hash, seq, leaves[0]))
		tile.L = -1
		rest := must(folder.ReadTiles([]tlog.Tile{tile}))[0]
		for _, leaf := range leaves {
			end := 2 + int(binary.BigEndian.Uint16(rest))
			require(tlog.RecordHash(rest[2:end]) == leaf, "an entry does not match its hash")
			rest = rest[end:]
			seq++
		}
		require(len(rest) == 0, "an entry tile is too long")
	}
	fmt.Printf("%d of %d entries\n", seq, tree.N)
}

func checkProof(key string, file []byte) {
	head, checkpoint, _ := bytes.Cut(file, []byte("\n\n"))
	lines := strings.Split(string(head), "\n")
	require(lines[0] == "c2sp.org/tlog-proof@v1", "not a proof file")
	entry := must(base64.StdEncoding.DecodeString(strings.TrimPrefix(lines[1], "extra ")))
	index := must(strconv.ParseInt(strings.TrimPrefix(lines[2], "index "), 10, 64))
	tree := openCheckpoint(key, checkpoint)
	check(tlog.CheckRecord(parseHashes(lines[3:]), tree.N, tree.Hash, index, tlog.RecordHash(entry)))
	fmt.Printf("%s\n", entry)
}

func checkBundles(key string, paths []string) {
	var older tlog.Tree
	for _, path := range paths {
		var bundle struct {
			Log struct {
				Checkpoint  string
				Consistency []string
			}
		}
		check(json.Unmarshal(must(os.ReadFile(path)), &bundle))
		tree := openCheckpoint(key, []byte(bundle.Log.Checkpoint))
		if older.N > 0 {
			check(tlog.CheckTree(parseHashes(bundle.Log.Consistency), tree.N, tree.Hash, older.N, older.Hash))
		}
		older = tree
	}
	fmt.Printf("%d checkpoints up to %d\n", len(paths), older.N)
}

func main() {
	switch what, key, paths := os.Args[1], os.Args[2], os.Args[3:]; what {
	case "tiles":
		checkTiles(key, tileFolder(paths[0]))
	case "proof":
		checkProof(key, must(os.ReadFile(paths[0])))
	case "bundles":
		checkBundles(key, paths)
	default:
		check(errors.New("unknown check"))
	}
}
