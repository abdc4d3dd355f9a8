/** Checks changes, and turns them into Native blocks. */
@NullMarked
package io.cdcwriter.internal.encode;

import org.jspecify.annotations.NullMarked;
