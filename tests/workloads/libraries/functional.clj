;; Lazy sequences, persistent maps, multimethods, and eval, which compiles new classes as it goes.
;; Usage: clojure.main functional.clj SECONDS
(defmulti area :shape)
(defmethod area :square [{:keys [side]}] (* side side))
(defmethod area :circle [{:keys [side]}] (* 22/7 side side))

(defn work [n]
  (->> (range 2000)
       (map (fn [i] {:shape (if (even? i) :square :circle) :side (mod (* i n) 97)}))
       (group-by :side)
       (map (fn [[side shapes]] [(str side) (reduce + (map area shapes))]))
       (into (sorted-map))
       pr-str
       read-string
       count
       (+ (eval `(let [f# (fn [x#] (* x# ~n))] (f# 2))))))

(let [end (+ (System/nanoTime) (* 1000000000 (Long/parseLong (first *command-line-args*))))]
  (println "ready")
  (loop [n 1]
    (when (< (System/nanoTime) end)
      (work n)
      (recur (inc n)))))
