/** The queue of batches that each table has, and the threads that work on it. */
@NullMarked
package io.cdcwriter.internal.writer;

import org.jspecify.annotations.NullMarked;
