/** Receipts, by which a change is stored once although its source sends it again. */
@NullMarked
package io.cdcwriter.internal.receipt;

import org.jspecify.annotations.NullMarked;
