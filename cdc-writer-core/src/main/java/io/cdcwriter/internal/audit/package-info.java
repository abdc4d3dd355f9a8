/** Verifies, explains, repairs and migrates a table. Nothing on the write path uses it. */
@NullMarked
package io.cdcwriter.internal.audit;

import org.jspecify.annotations.NullMarked;
