/** What callers touch: threads, the memory budget, offsets and stats. */
@NullMarked
package io.cdcwriter.internal.writer;

import org.jspecify.annotations.NullMarked;
