/** Stores one block exactly once, whatever happens to its attempts. */
@NullMarked
package io.cdcwriter.internal.insert;

import org.jspecify.annotations.NullMarked;
