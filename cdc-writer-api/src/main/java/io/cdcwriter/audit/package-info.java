/** Proves that a table matches its source, explains why not, and mends it. */
@NullMarked
package io.cdcwriter.audit;

import org.jspecify.annotations.NullMarked;
