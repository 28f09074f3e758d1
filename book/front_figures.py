"""Draw the front page's figures, one from each part. `make refresh` runs this."""

from pathlib import Path

from matplotlib import pyplot as plt
from matplotlib.axes import Axes

from thyrolib import cutoff, datasets, intervals, screening, style


def save(ax: Axes, name: str, data: str) -> None:
    figure = ax.get_figure(root=True)
    figure.text(1, 0, data, ha="right", va="top", size=8, color=style.GREY)
    figure.savefig(Path(__file__).with_name("_static") / name, dpi=130, bbox_inches="tight")


def main() -> None:
    plt.rcParams.update(style.RC_PARAMS)
    fit = intervals.estimate(datasets.simulate_checkups().records["tsh"])
    ax = intervals.plot_fit(fit, label="TSH (mIU/L)", ci=fit.confidence_interval())
    save(ax, "mixture_fit.png", "Simulated data")

    labelled = screening.label_records(datasets.simulate_hospitals())
    cohort = screening.build_cohort(labelled).query("matched")
    features, ill = cohort[screening.FEATURE_SET_1], cohort["state"] == "hyperthyroid"
    screener = screening.fit_screener(
        features, ill, units=screening.UNITS, prevalence=0.005, validation=None
    )
    usable = screener.predict(features, unusable="skip")["risk"].notna()
    ax = screening.plot_shap_beeswarm(
        screener.explain(features[usable].sample(600, random_state=0))
    )
    save(ax, "shap_values.png", "Simulated data")

    patients = datasets.load_garvan()
    curve = cutoff.dose_response(patients["tsh"], patients["hypothyroid"])
    ax = cutoff.plot_dose_response(curve, label="TSH (mIU/L)")
    save(ax, "risk_curve.png", "Real data: Garvan referrals")


if __name__ == "__main__":
    main()
