/** Decides whether a table is safe to write, and says how to mend it. */
@NullMarked
package io.cdcwriter.internal.guard;

import org.jspecify.annotations.NullMarked;
