// Keeps a JVM's collector, compiler and handlers of faults busy on several threads.
public class Churn {
  static volatile Object[] kept = new Object[4096];

  static void churn(long deadline) {
    for (int round = 0; System.nanoTime() < deadline; ++round) {
      kept[round % kept.length] = round % 97 == 0 ? null : new int[round % 5000];
      try {
        kept[round * 7 % kept.length & 4095].hashCode();
        descend(round % 10000 == 0 ? Integer.MAX_VALUE : 100);
      } catch (NullPointerException | StackOverflowError | ArrayIndexOutOfBoundsException expected) {
        // The JVM finds the first two by a signal.
      }
    }
  }

  static int descend(int depth) {
    return depth == 0 ? 0 : 1 + descend(depth - 1);
  }

  static void run(double seconds) throws InterruptedException {
    long deadline = System.nanoTime() + (long) (seconds * 1e9);
    Thread other = new Thread(() -> churn(deadline));
    other.start();
    churn(deadline);
    other.join();
  }
}
