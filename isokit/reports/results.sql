-- The columns of load_results that come from each trial. The first few say where the store has it.
SELECT entry, plan, place, tool_score, kind, rival_truth, nullif(meta, '{}') AS meta,
       problem, row, modality, repeat, status, reply, answer, truth, score, decided_by, rule, span,
       question,
       if(kind = 'choice', chr(64 + list_position(options, truth ->> '$')), NULL) AS truth_letter,
       -- What a blind guess scores. An open answer counts as 0.
       CASE WHEN kind = 'multi_choice' AND options <> [] THEN 1 / (2 ** len(options) - 1)
            WHEN options <> [] THEN 1 / len(options)
            WHEN kind = 'boolean' THEN 0.5 ELSE 0 END AS chance,
       level, if(flag.subject IS NULL, NULL, 'review') AS flag,
       nullif(concat_ws(' | ', nullif(result.note, ''), nullif(flag.note, '')), '') AS note,
       overruled, redrawn, shown, reply_id, scorer, protocol, helper, tolerance,
       error, cause, finish_reason, served_by,
       getvariable('given').images || parse_filename(picture.file) AS image,
       coalesce(picture.size, size) AS image_size,
       (details ->> 'score_by_rule')::DOUBLE AS score_by_rule,
       details ->> 'convention' AS convention, details ->> '$.corrected.looks_like' AS looks_like,
       -- A person's verdict on boxes stands under both protocols.
       if(is_reviewed AND kind = 'boxes', score, details.reference.score::DOUBLE)
           AS score_reference,
       if(is_reviewed AND kind = 'boxes', score, details.corrected.score::DOUBLE)
           AS score_corrected,
       coalesce(calls, 0) AS calls, input_tokens, output_tokens, reasoning_tokens, cost, seconds
FROM result
-- A flag is about a problem's label, whoever was asked.
LEFT JOIN (SELECT subject, note FROM last_review WHERE kind = 'flag') AS flag
    ON subject = concat_ws(':', full_task, problem, truth_text)
-- A sum with an unknown part is unknown.
LEFT JOIN (SELECT entry, count(*) AS calls,
                  nullif(sum(coalesce(COLUMNS('_tokens|cost|seconds'), 'nan')), 'nan')
           FROM paid_call GROUP BY entry) USING (entry)
ORDER BY grouping, series, row, repeat, entry
