-- The columns of load_results that come from each trial, and not from its plan.
SELECT entry, plan, place, grouping, series, problem, row, repeat, modality, redrawn, shown, level,
       question, kind, truth, rival_truth, nullif(meta, '{}') AS meta, tolerance,
       status, reply, reply_id, answer, span, score, tool_score, decided_by, rule,
       coalesce(overruled, false) AS overruled, scorer, protocol, helper,
       error, cause, finish_reason, served_by, image, image_size,
       if(kind = 'choice', chr(64 + position), NULL) AS truth_letter,
       -- What a blind guess scores. An open answer counts as 0.
       CASE WHEN options > 0 THEN 1 / if(kind = 'multi_choice', 2 ** options - 1, options)
            ELSE 0.5 * (kind = 'boolean')::INT END::DOUBLE AS chance,
       if(flag.subject IS NULL, NULL, 'review') AS flag,
       nullif(concat_ws(' | ', nullif(result.note, ''), nullif(flag.note, '')), '') AS note,
       details.score_by_rule, details.convention, details.corrected.looks_like,
       if(is_reviewed AND details.reference IS NOT NULL, result.score, details.reference.score) AS score_reference,
       if(is_reviewed AND details.corrected IS NOT NULL, result.score, details.corrected.score) AS score_corrected,
       coalesce(calls, 0) AS calls, input_tokens, output_tokens, reasoning_tokens, cost, seconds
FROM (SELECT * REPLACE (from_json(nullif(details, '{}'), '{"score_by_rule": "DOUBLE", "convention": "TEXT",
          "reference": {"score": "DOUBLE"}, "corrected": {"score": "DOUBLE", "looks_like": "TEXT"}}') AS details)
      FROM result) AS result
JOIN (SELECT number AS plan, grouping, series, full_task FROM plan) USING (plan)
-- A flag is about a problem's label, whoever was asked.
LEFT JOIN (SELECT subject, note FROM last_review WHERE kind = 'flag') AS flag
    ON flag.subject = concat_ws(':', full_task, problem, truth_text)
-- A sum with an unknown part is unknown.
LEFT JOIN (SELECT entry, count(*) AS calls,
                  if(count(COLUMNS('^(input_tokens|output_tokens|reasoning_tokens|cost|seconds)$')) = count(*),
                     sum(COLUMNS('^(input_tokens|output_tokens|reasoning_tokens|cost|seconds)$')), NULL) AS "\1"
           FROM paid_call GROUP BY entry) USING (entry)
