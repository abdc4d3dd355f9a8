package io.cdcwriter.internal.codec.column;

import static java.util.Map.entry;

import java.util.Map;

/** The server settings on which exact encoding and decoding rest. */
public final class NativeFormat {
  /** For every request that sends a {@link NativeBlock}. */
  public static final Map<String, String> INSERT_SETTINGS =
      Map.ofEntries(
          // A block that no longer matches the table must fail, not be converted.
          entry("input_format_native_allow_types_conversion", "0"),
          entry("input_format_skip_unknown_fields", "0"),
          entry("input_format_null_as_default", "0"),
          entry("input_format_native_decode_types_in_binary_format", "0"),
          // In the JSON type, strings stay strings, and true beside 1 in an array stays true.
          entry("input_format_try_infer_dates", "0"),
          entry("input_format_try_infer_datetimes", "0"),
          entry("input_format_json_try_infer_numbers_from_strings", "0"),
          entry("input_format_json_read_bools_as_numbers", "0"),
          entry("input_format_json_read_bools_as_strings", "0"),
          // A typed path gets its time in UTC, with a Z.
          entry("date_time_input_format", "best_effort"));

  /** For every query whose result goes to {@link NativeReader}. */
  public static final Map<String, String> SELECT_SETTINGS =
      Map.ofEntries(
          entry("output_format_native_encode_types_in_binary_format", "0"),
          entry("output_format_native_use_flattened_dynamic_and_json_serialization", "1"),
          entry("output_format_native_write_json_as_string", "1"));

  /**
   * For those too, so that the JSON type's text keeps each value and tells numbers from strings.
   */
  public static final Map<String, String> JSON_TEXT_SETTINGS =
      Map.ofEntries(
          entry("date_time_output_format", "iso"),
          entry("output_format_json_quote_64bit_integers", "0"),
          entry("output_format_json_quote_64bit_floats", "0"),
          entry("output_format_json_quote_decimals", "0"),
          entry("output_format_json_quote_denormals", "1"));

  private NativeFormat() {}
}
