// Package snapshot saves and restores the whole shared state of a group.
//
//	to and from a stream          [Save], [Load]
//	to and from a file, safely    [SaveFile], [LoadFile]
//	in the background             [Autosaver]
//	smaller files                 [Compress]
//	a slot's name and play time   [Header], [ReadHeader], [ReadHeaderFile]
//	saves of an older program     [DropComponents], [DropResources], [DropTags], [ReportTo]
//	files from strangers          [Limits]
//	replays and journals          [NewRecorder], [NewPlayer], [Replay], [WithCursor], [LoadAt]
//	rollback                      [Checkpoints]
//	finding a desync              [Hash], [Checkpoints.Hash], [Checkpoints.Save], package diff
//	all or nothing                [Transact]
//	copies of some entities       [NewPrefab], [NewTreePrefab], [LoadPrefab], [Prefab.Import], [Clone]
//
// Renames, defaults and migrations are options of the type's definition, in
// package member. The guides are docs/saving.md, docs/rollback.md and
// docs/prefabs.md, and docs/formats.md has the format.
package snapshot
