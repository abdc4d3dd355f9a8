package io.cdcwriter.connect.internal.position;

import io.cdcwriter.Version;
import io.cdcwriter.connect.RefusedEventException;

/**
 * The bits of a version. They are stored in users' tables, so they must never change.
 *
 * <pre>
 * PostgreSQL  epoch:16  previous commit's LSN:56  step:56
 * MySQL       epoch:16  binlog file:32  offset:48  step:32
 * Kafka       epoch:16  microseconds:52  partition:14  offset:46
 * others      epoch:16  the user's version:112
 * </pre>
 *
 * Step 0 is the sweep after a snapshot and step 1 a snapshot's row. A streamed change has its own
 * LSN in PostgreSQL, and its row number plus 2 in MySQL.
 */
public final class VersionBits {
  static final int MAX_EPOCH = 0xFFFF;
  static final long SNAPSHOT_STEP = 1;
  static final long FIRST_STREAMED_STEP = 2;
  static final long LAST_MYSQL_STEP = 0xFFFF_FFFFL;

  private VersionBits() {}

  public static Version postgres(int epoch, long commit, long step) {
    return new Version((long) epoch << 48 | fit(commit, 56) >>> 8, commit << 56 | fit(step, 56));
  }

  static Version mysql(int epoch, long file, long offset, long step) {
    return new Version(
        (long) epoch << 48 | fit(file, 32) << 16 | fit(offset, 48) >>> 32,
        offset << 32 | fit(step, 32));
  }

  static Version kafka(int epoch, long micros, int partition, long offset) {
    return new Version(
        (long) epoch << 48 | fit(micros, 52) >>> 4,
        micros << 60 | fit(partition, 14) << 46 | fit(offset, 46));
  }

  /** Whether this is where Flink CDC puts every snapshot, as it gives their rows no position. */
  static boolean isStart(Version position) {
    return samePosition(position, Version.of(0));
  }

  public static boolean hasLastMysqlStep(Version version) {
    return (version.low() & LAST_MYSQL_STEP) == LAST_MYSQL_STEP;
  }

  public static Version custom(int epoch, Version position) {
    return new Version((long) epoch << 48 | fit(position.high(), 48), position.low());
  }

  public static int epoch(Version version) {
    return (int) (version.high() >>> 48);
  }

  /** Ignores the epoch, which may begin between a snapshot's schema events and its rows. */
  public static boolean samePosition(Version one, Version other) {
    return one.high() << 16 == other.high() << 16 && one.low() == other.low();
  }

  /** Returns the commit LSN of a PostgreSQL version. */
  static long commit(Version version) {
    return (version.high() & 0xFFFF_FFFF_FFFFL) << 8 | version.low() >>> 56;
  }

  private static long fit(long value, int bits) {
    if (value >>> bits != 0) {
      throw new RefusedEventException(
          "The event's position has a part, " + value + ", that does not fit " + bits + " bits");
    }
    return value;
  }
}
