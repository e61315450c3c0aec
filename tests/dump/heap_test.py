"""`heapline heap` and the heap-dump kernel, on dumps whose contents the test knows."""

import csv
import gzip
import io
import json
import os
import pathlib
import random
import struct
import subprocess
import sys
import tempfile
import unittest

from memory_cap import cap_of, needs_bad_alloc

import hprof

HEAPLINE, MACHINE, MANIFEST = map(os.path.abspath, sys.argv[1:4])
# The header's bytes and a reference's.
LAYOUTS = {"compressed": (12, 4), "wide-refs": (12, 8), "wide": (16, 8), "compact": (8, 4), "compact-wide-refs": (8, 8)}


def size_of(one, layout, alignment):
    """Each field in the first aligned hole, largest first: HotSpot's sizes, by another method."""
    header, reference = LAYOUTS[layout]
    sizes = hprof.SIZES | {"ref": reference}
    if one.length is not None:
        element = sizes[one.of] if isinstance(one.of, str) else reference
        end = -(-(header + 4) // element) * element + element * one.length
    else:
        used = set(range(header))
        for link in reversed(one.of.chain()):
            for size in sorted((sizes[kind] for kind in link.fields), reverse=True):
                offset = next(at for at in range(0, 4096, size) if used.isdisjoint(range(at, at + size)))
                used.update(range(offset, offset + size))
        end = max(used) + 1
    return -(-end // alignment) * alignment


def name_of(one):
    if isinstance(one.of, str):
        return "[" + {"boolean": "Z", "long": "J"}.get(one.of, one.of[0].upper())
    return one.of.name.replace("/", ".")


cap_memory = cap_of(512)


class Case(unittest.TestCase):
    def setUp(self):
        self.folder = pathlib.Path(self.enterContext(tempfile.TemporaryDirectory()))

    def heapline(self, dump, *arguments, status=0, **options):
        (self.folder / "app.hprof").write_bytes(dump)
        done = subprocess.run([HEAPLINE, *arguments], cwd=self.folder, capture_output=True, timeout=120, **options)
        self.assertEqual(done.returncode, status, done.stderr)
        self.assertNotIn(hprof.SECRET[:4], done.stdout + done.stderr)
        return (done.stderr if status else done.stdout).decode()

    def report(self, dump, *arguments):
        return json.loads(self.heapline(dump, "heap", "app.hprof", "--format", "json", *arguments))

    def run_kernel(self, dump, *settings, **options):
        flags = [word for setting in settings for word in ("--set", setting)]
        return self.heapline(dump, "run", MANIFEST, "--arms", "sim", "--machine", MACHINE, "--format", "json",
                             "--out", "out", "--force", *flags, **options)

    def scenario(self, dump, *settings):
        text = self.run_kernel(dump, "file=app.hprof", "barrier=none", "layout=compressed", "period=16", "warmup=0",
                               *settings)
        return json.loads(text)["scenarios"][0]


class Footprints(Case):
    def test_each_class_has_its_bytes_under_each_layout(self):
        for seed, alignment in enumerate([8, 8, 8, 8, 16, 256]):
            heap = hprof.random_heap(seed, 400)
            report = self.report(hprof.dump_of(heap), "--alignment", str(alignment))
            rows = {row["name"]: row for row in report["classes"]}
            self.assertEqual(rows.pop("java.lang.Class")["objects"], len(heap.classes))
            for layout in LAYOUTS:
                expected = dict.fromkeys(map(name_of, heap.objects), 0)
                for one in heap.objects:
                    expected[name_of(one)] += size_of(one, layout, alignment)
                self.assertEqual({name: row["bytes"][layout] for name, row in rows.items()}, expected, (seed, layout))
                objects = len(heap.objects) + len(heap.classes)
                size = sum(row["bytes"][layout] for row in report["classes"])
                self.assertEqual(report["layouts"][layout], {
                    "objects": objects, "bytes": size, "bytes_with_forwarding_words": size + alignment * objects})

    def test_every_way_of_writing_a_heap_reads_the_same(self):
        heap = hprof.random_heap(7, 3000)
        plain = hprof.dump_of(heap)
        members = b"".join(gzip.compress(plain[first:first + 9999]) for first in range(0, len(plain), 9999))

        def outcome(dump):
            return self.report(dump), self.scenario(dump, "operations=5000")["sites"]

        expected = outcome(plain)
        for dump in [members, hprof.dump_of(heap, id_size=4), hprof.dump_of(heap, backward=True),
                     hprof.dump_of(heap, shuffled=True), hprof.dump_of(heap, segmented=False)]:
            self.assertEqual(outcome(dump), expected)
        self.assertEqual(json.loads(self.heapline(b"", "heap", "-", "--format", "json", input=members)), expected[0])

    def test_the_table_names_the_classes_that_gain_and_lose_most(self):
        base = hprof.Class("java/lang/Object")
        shrinks, grows = hprof.Class("a/Shrinks", base, ("long",)), hprof.Class("a/Grows", base, ("ref",))
        objects = [hprof.Object(shrinks) for _ in range(256)] + [hprof.Object(grows, None, [None]) for _ in range(128)]
        table = self.heapline(hprof.dump_of(hprof.Heap([base, shrinks, grows], objects, [])), "heap", "app.hprof",
                              "--top", "1")
        self.assertRegex(table, r"shrink most\n.*\n +256 +6 KiB +0 +0 +-2 KiB +-2 KiB +a.Shrinks\n\n")
        self.assertRegex(table, r"grow most\n.*\n +128 +2 KiB +\+1 KiB +\+1 KiB +0 +0 +a.Grows\n\n")
        self.assertIn("A dump does not record", table)

    def test_a_class_name_stays_text(self):
        odd = hprof.Class('=SUM(1,"2")\x1b[2J')
        dump = hprof.dump_of(hprof.Heap([odd], [hprof.Object(odd)], []))
        self.assertNotIn("\x1b", self.heapline(dump, "heap", "app.hprof"))
        rows = csv.DictReader(io.StringIO(self.heapline(dump, "heap", "app.hprof", "--format", "csv")))
        self.assertIn("'=SUM(1,\"2\")?[2J", [row["name"] for row in rows])


class Kernel(Case):
    def test_marking_scans_each_slot_of_each_reachable_object_once(self):
        heap = hprof.random_heap(5, 500)
        live = heap.reachable()
        self.assertLess(len(live), len(heap.objects))
        roots = len(set(heap.roots)) + len(heap.classes)
        lap = 1 + len(heap.classes) + len(live)
        scenario = self.scenario(hprof.dump_of(heap), "walk=mark", f"operations={3 * lap}")
        sites = {site["name"]: site["predicted"] for site in scenario["sites"]}
        self.assertAlmostEqual(sites["scan"]["loads"] * lap, roots + 3 + sum(len(one.references) for one in live))
        self.assertAlmostEqual(sites["mark-stack"]["stores"], 1)
        footprint = self.report(hprof.dump_of(heap))["layouts"]["compressed"]["bytes"]
        self.assertEqual(scenario["footprint"]["heap_bytes"], footprint + (16 + 4 * roots + 7) // 8 * 8)

    def test_the_manifest_answers_for_each_layout_and_keeps_no_contents(self):
        text = self.run_kernel(hprof.dump_of(hprof.random_heap(1, 3000)), "file=app.hprof", "operations=20000")
        sizes = {(one["params"]["layout"], one["params"]["barrier"]): one["footprint"]["heap_bytes"]
                 for one in json.loads(text)["scenarios"]}
        self.assertLess(sizes["compact", "none"], sizes["compressed", "none"])
        self.assertEqual(sizes["compressed", "brooks"] - sizes["compressed", "none"], 8 * (3000 + 11 + 1))
        for path in (self.folder / "out").rglob("*.*"):
            self.assertNotIn(hprof.SECRET[:4], path.read_bytes())

    def test_a_manifest_finds_a_dump_beside_itself(self):
        (self.folder / "sub").mkdir()
        (self.folder / "sub/d.hprof").write_bytes(hprof.dump_of(hprof.random_heap(1, 30)))
        (self.folder / "sub/m.toml").write_text('kernel = "heap-dump"\noperations = 9\n[sweep]\nfile = "d.hprof"\n')
        self.assertIn("d.hprof", self.heapline(b"", "run", "sub/m.toml", "--arms", "sim", "--machine", MACHINE,
                                               "--format", "json"))

    def test_refusals(self):
        heap = hprof.random_heap(1, 30)
        dump = hprof.dump_of(heap)
        self.assertIn("--set file=", self.run_kernel(dump, status=2))
        self.assertIn("absent.hprof: can't be read", self.run_kernel(dump, "file=absent.hprof", status=2))
        self.assertIn("is truncated", self.run_kernel(dump[:-9], "file=app.hprof", status=2))
        self.assertIn("one collector thread", self.run_kernel(dump, "file=app.hprof", "walk=mark", "threads=2", status=2))
        self.assertIn("no roots", self.run_kernel(hprof.dump_of(hprof.Heap([], [hprof.Object("int", 1)], [])),
                                                  "file=app.hprof", status=2))
        heap.objects.append(heap.objects[0])
        self.assertIn("two objects have the address", self.run_kernel(hprof.dump_of(heap), "file=app.hprof", status=2))


class Damage(Case):
    def refusal(self, dump):
        return self.heapline(dump, "heap", "app.hprof", status=2, preexec_fn=cap_memory)

    def test_a_dump_cut_anywhere_is_refused_with_the_offset(self):
        dump = hprof.dump_of(hprof.random_heap(1, 120))
        for end in [*random.Random(1).sample(range(17, len(dump)), 30), 31, len(dump) - 9, len(dump) - 1]:
            self.assertIn(f"is truncated: it ends at byte {end},", self.refusal(dump[:end]))
        self.assertIn("truncated or corrupt", self.refusal(gzip.compress(dump)[:-3]))

    def test_corruption_is_named_with_its_offset(self):
        base = hprof.Class("java/lang/Object")
        whole = hprof.dump_of(hprof.Heap([base], [], []))
        start, class_id, one = whole[:-9], (0x1000).to_bytes(8, "big"), (8).to_bytes(8, "big") + bytes(4)
        for entry, cause in [
            (b"\x99", "0x99 is the tag of no object"),
            (b"\x21" + one + (77).to_bytes(8, "big") + bytes(4), "it needs class 0x4d"),
            (b"\x21" + one + class_id + b"\xff" * 4, "it has 4294967295 bytes of fields, and its class has 0"),
            (b"\x22" + one + b"\x7f\xff\xff\xff" + class_id, "it needs 17179869176 more bytes"),
            (b"\x23" + one + b"\xff" * 4 + b"\x08", "no array has 4294967295 elements"),
            (b"\x23" + one + bytes(4) + b"\x0c", "12 is no type"),
        ]:
            self.assertIn(f"the entry at byte {len(start) + 9} is corrupt: {cause}",
                          self.refusal(start + hprof.record(0x1C, entry) + whole[-9:]))
        for rest, cause in [
            (struct.pack(">BII", 1, 0, 2**32 - 1) + bytes(8), "a name can't have"),
            (hprof.record(0x0D, b"objects") + whole[-9:], "amid the objects"),
            (struct.pack(">BII", 0x1C, 0, 2**32 - 1) + b"\x22" + one + b"\x1f\0\0\0" + class_id, "is truncated"),
            (whole[-9:] + whole, "0x4a is no record's tag"),
        ]:
            self.assertIn(cause, self.refusal(start + rest))

    @needs_bad_alloc
    def test_the_kernel_tells_damage_from_a_lack_of_memory(self):
        empty = hprof.dump_of(hprof.Heap([hprof.Class("[Ljava/lang/Object;")], [], []), id_size=4)
        nulls = 1 << 26
        start = struct.pack(">BIIBIIII", 0x1C, 0, 17 + 4 * nulls, 0x22, 8, 0, nulls, 0x1000)
        cut = gzip.compress(empty[:-9] + start) + gzip.compress(bytes(nulls // 16)) * 64
        self.assertIn("is truncated", self.run_kernel(cut, "file=app.hprof", status=2, preexec_fn=cap_memory))
        self.assertIn("don't fit in memory", self.run_kernel(cut + gzip.compress(empty[-9:]), "file=app.hprof",
                                                             status=77, preexec_fn=cap_memory))

    def test_a_loop_of_superclasses_is_refused(self):
        first = hprof.Class("A")
        second = hprof.Class("B", first)
        first.super = second
        plain = hprof.Class("C")
        dump = hprof.dump_of(hprof.Heap([plain, first, second], [hprof.Object(plain)], []))
        instance_of = lambda address: address.to_bytes(8, "big") + bytes(4) + b"\x2c"
        self.assertIn("form a loop", self.refusal(dump.replace(instance_of(0x1000), instance_of(0x3000))))

    def test_other_files_are_told_from_dumps(self):
        for other in [b"", b"num #instances #bytes class name"]:
            self.assertIn("is no HPROF dump", self.refusal(other))
        self.assertIn("hprof-conv", self.refusal(b"JAVA PROFILE 1.0.3\0" + bytes(12)))


unittest.main(argv=sys.argv[:1])
