package io.cdcwriter.bench;

/**
 * What a source's changes do, and which keys they hit. A change to a row that exists gives it a new
 * status and price, and a patch holds only these and the key.
 */
enum Changes {
  /** Upserts of new keys into an empty table. */
  NEW(false, 0, "number"),
  /** Upserts. 1,000 keys take turns until each has changed ten times, and then the next do. */
  HOT(false, 0, "intDiv(number, 10000) * 1000 + number % 1000"),
  /** Upserts. Every second one is of a key that has been written. */
  HALF_UPDATES(false, 0, "if(position % 2 = 0, position, 2 * (dice % (intDiv(position, 2) + 1)))"),
  /** The same rows again and again, to which {@link Verifier} gives keys of its own. */
  REPEATED(false, 0, "number % " + Verifier.MAPS),
  /** Upserts of new keys, beside stored rows. */
  NEW_BESIDE_STORED(true, 0, "number"),
  /** One change for each stored key, in scattered order. */
  EACH_STORED(true, 0, "first - 1 - position * 1000003 % total"),
  /** Upserts of new keys; 1% are patches to one of the latest quarter of a sample of them. */
  MIXED_RECENT(
      true,
      100,
      """
      if(position % 100 < 99, toInt64(number),
        first + (position - 1 - dice % greatest(1, least(position, quarter)) AS back)
          - (back % 100 = 99))
      """),
  /** Upserts of new keys; 1% are patches to any stored row. */
  MIXED_SCATTERED(true, 100, "if(position % 100 < 99, toInt64(number), first - 1 - dice % total)"),
  /** Patches to the newest stored rows, which are a quarter as many as the patches. */
  PATCHES_RECENT(true, 1, "first - 1 - dice % quarter"),
  /** Patches to any stored row. */
  PATCHES_SCATTERED(true, 1, "first - 1 - dice % total");

  /** Whether the table starts with as many rows as a sample has changes. */
  final boolean preloaded;

  /** SQL for the number of the change that made the row. {@link Source} defines its terms. */
  final String origin;

  private final int patchEvery;

  Changes(boolean preloaded, int patchEvery, String origin) {
    this.preloaded = preloaded;
    this.patchEvery = patchEvery;
    this.origin = origin;
  }

  boolean isPatch(int position) {
    return patchEvery > 0 && (position + 1) % patchEvery == 0;
  }
}
