/** Rewrites the rows that differ. */
@NullMarked
package io.cdcwriter.internal.audit.repair;

import org.jspecify.annotations.NullMarked;
