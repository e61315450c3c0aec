import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;

/**
 * Three of heapline's kernels on a real JVM. For each line of input, which names a loop, it runs a slice of that
 * loop and prints the ns of an operation.
 */
public class KernelLoops {
    interface Loop {
        void run(int operations);
    }

    /** read-cache-pressure. */
    static final class Cube implements Loop {
        final Object[][][] cube;
        int state = 1;
        long nulls;

        Cube(int size) {
            cube = new Object[size][size][size];
        }

        public void run(int operations) {
            Object[][][] arrays = cube;
            int x = state, low = arrays.length - 1, seen = 0;
            for (int n = 0; n < operations; n++) {
                int a = (x = x * 1664525 + 1013904223) & low;
                int b = (x = x * 1664525 + 1013904223) & low;
                int c = (x = x * 1664525 + 1013904223) & low;
                if (arrays[a][b][c] == null) seen++;
            }
            state = x;
            nulls += seen;
        }
    }

    /** pointer-chase with bytes = "16KiB", which fits the L1 wherever a collector puts it. */
    static final class Chase implements Loop {
        static final class Node {
            Node next;
            long a, b, c, d, e, f;
        }

        Node at;

        Chase() {
            List<Node> ring = new ArrayList<>();
            while (ring.size() < 256) ring.add(new Node());
            Collections.shuffle(ring, new Random(1));
            for (int i = 0; i < ring.size(); i++) ring.get(i).next = ring.get((i + 1) % ring.size());
            at = ring.get(0);
        }

        public void run(int operations) {
            Node node = at;
            for (int n = 0; n < operations; n++) node = node.next;
            at = node;
        }
    }

    /** cross-region-stores with heap_mb = 16 and wide references. */
    static final class Stores implements Loop {
        static final int REGIONS = 14, PER_REGION = 10, ARRAYS = REGIONS * PER_REGION, PER_PAIR = 100;
        static final int LENGTH = (1 << 20) / PER_REGION / 8 - 5;

        final Object[][] storage = new Object[ARRAYS][LENGTH];
        Object celebrity = storage[0];
        int position, firstArray;

        public void run(int operations) {
            Object[][] rows = storage;
            Object value = celebrity;
            int at = position, first = firstArray;
            for (int n = 0; n < operations; n++) {
                rows[(at / LENGTH + first) % ARRAYS][at % LENGTH] = value;
                if ((at += REGIONS) < PER_PAIR * REGIONS) continue;
                at -= PER_PAIR * REGIONS;
                if ((first += PER_REGION) < ARRAYS) continue;
                first = 0;
                at = (at + 1) % REGIONS;
                value = rows[at * PER_REGION];
            }
            celebrity = value;
            position = at;
            firstArray = first;
        }
    }

    static final int REWARMING = 50_000, SLICE = 250_000;

    public static void main(String[] args) throws IOException {
        Map<String, Loop> loops = Map.of("cube", new Cube(16), "chase", new Chase(), "stores", new Stores());
        System.gc(); // so that all is old, as heapline builds it
        for (Loop loop : loops.values()) {
            for (int i = 0; i < 20_000; i++) loop.run(2_000);
        }
        System.out.println("ready");
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
        for (String name; (name = input.readLine()) != null; ) {
            Loop loop = loops.get(name);
            loop.run(REWARMING);
            long start = System.nanoTime();
            loop.run(SLICE);
            System.out.println((System.nanoTime() - start) / (double) SLICE);
        }
    }
}
